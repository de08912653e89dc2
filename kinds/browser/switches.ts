/** How Chromium is started. */

const quietOnTheNetwork = {
  switches: [
    '--disable-background-networking',
    '--disable-breakpad',
    '--disable-component-extensions-with-background-pages',
    '--disable-component-update',
    '--disable-default-apps',
    '--disable-extensions',
    '--disable-sync',
    '--metrics-recording-only',
    '--no-service-autorun',
    // A whole browser still asks for updates and accounts. It refuses port 1 without connecting.
    '--component-updater=url-source=http://localhost:1',
    '--gaia-url=http://localhost:1',
  ],
  without: [
    'AimEnabled',
    'AutofillServerCommunication',
    'MediaRouter',
    'NetworkTimeServiceQuerying',
    'OptimizationHints',
    'PreconnectToSearch',
    'Translate',
  ],
};

const unattended = {
  switches: [
    '--headless',
    '--remote-debugging-pipe',
    '--no-startup-window',
    '--no-first-run',
    '--no-default-browser-check',
    '--disable-search-engine-choice-screen',
    '--disable-hang-monitor',
    '--disable-popup-blocking',
    '--disable-prompt-on-repost',
    '--mute-audio',
    '--password-store=basic',
    '--use-mock-keychain',
    // Containers and CI machines seldom have much shared memory.
    '--disable-dev-shm-usage',
  ],
  without: [],
};

const sameEverywhere = {
  switches: [
    '--disable-field-trial-config',
    '--disable-background-timer-throttling',
    '--disable-backgrounding-occluded-windows',
    '--disable-renderer-backgrounding',
    '--disable-back-forward-cache',
    '--disable-ipc-flooding-protection',
    '--allow-pre-commit-input',
    '--force-color-profile=srgb',
    '--hide-scrollbars',
    '--enable-unsafe-swiftshader',
    '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
  ],
  without: [
    'AvoidUnnecessaryBeforeUnloadCheckSync',
    'HttpsUpgrades',
    'HttpsFirstBalancedModeAutoEnable',
    'PaintHolding',
  ],
};

const interceptable = {
  // With all of a page's frames in one process, the page's own session sees all of their requests.
  switches: ['--disable-site-isolation-trials'],
  // A relayed page has no address, so it would count as public and be kept from its private neighbours.
  without: ['AvoidCorsURLLoaderRestartOnRedirect', 'LocalNetworkAccessChecks'],
};

const quick = { switches: ['--disable-gpu'], without: ['RenderDocument', 'SpareRendererForSitePerProcess'] };

const groups = [quietOnTheNetwork, unattended, sameEverywhere, interceptable, quick];

export const switches = [
  ...groups.flatMap((group) => group.switches),
  `--disable-features=${groups.flatMap((group) => group.without).join(',')}`,
  '--enable-features=CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies',
];

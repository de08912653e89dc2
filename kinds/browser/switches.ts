import { relayKeyHash } from './relay/identity.ts';

const disabledFeatures = [
  // Quiet on the network.
  'AimEnabled',
  'AutofillServerCommunication',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
  'Translate',
  // The same on every machine.
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  'PaintHolding',
  // A relayed or mocked page has no IP address, so Chromium would treat it as public and block its private requests.
  'AvoidCorsURLLoaderRestartOnRedirect',
  'LocalNetworkAccessChecks',
  // Quick.
  'RenderDocument',
  'SpareRendererForSitePerProcess',
];

export const switches = [
  // Quiet on the network.
  '--disable-background-networking',
  '--disable-breakpad',
  '--disable-component-extensions-with-background-pages',
  '--disable-component-update',
  '--disable-default-apps',
  '--disable-extensions',
  '--disable-sync',
  '--metrics-recording-only',
  '--no-service-autorun',
  // Full Chromium still contacts update and account servers. Point it at port 1, which it blocks without connecting.
  '--component-updater=url-source=http://localhost:1',
  '--gaia-url=http://localhost:1',
  // Unattended.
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
  // The same on every machine.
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
  // Keep all frames in one process, so that the page's DevTools session sees all of their requests.
  '--disable-site-isolation-trials',
  // Trust the relay, which checks the server's own certificate.
  `--ignore-certificate-errors-spki-list=${relayKeyHash}`,
  // Quick.
  '--disable-gpu',
  `--disable-features=${disabledFeatures.join(',')}`,
  '--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2,SkipListAccountsWithoutGaiaCookies',
];

/** Runs in the page. It listens on the document, so it serves a static report and the Status page alike. */
const frameMs = 800;

export function playFilms(): void {
  document.documentElement.classList.add('plays-films');
  let playing: { button: HTMLButtonElement; timer: number } | undefined;
  const pause = () => {
    clearInterval(playing?.timer);
    playing?.button.replaceChildren('Play');
    playing = undefined;
  };
  const show = (slider: HTMLInputElement, index: number) => {
    slider.value = String(index);
    for (const [at, frame] of [...(slider.closest('.film')?.querySelectorAll('figure') ?? [])].entries())
      frame.classList.toggle('shown', at === index);
  };

  document.addEventListener('input', ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.matches('.film input'))) return;
    pause();
    show(target, target.valueAsNumber);
  });
  document.addEventListener('click', ({ target: button }) => {
    if (!(button instanceof HTMLButtonElement && button.matches('.film button'))) return;
    const wasPlaying = playing?.button === button;
    pause();
    if (wasPlaying) return;
    const slider = button.nextElementSibling as HTMLInputElement;
    if (slider.value === slider.max) show(slider, 0);
    const advance = () => {
      if (slider.value !== slider.max) show(slider, slider.valueAsNumber + 1);
      if (slider.value === slider.max) pause();
    };
    playing = { button, timer: window.setInterval(advance, frameMs) };
    button.replaceChildren('Pause');
  });
}

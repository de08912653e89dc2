import { inert } from '../../reports/terminal/style.ts';
import { screen } from './terminal.ts';

/** A line of a command that stays up. */
export const log = (message: string) =>
  screen.write(`${screen.style.dim(new Date().toISOString())} ${inert(message)}\n`);

import type { Command } from 'commander';
import { CannotFinish } from '../terminal.ts';

export function define(command: Command): void {
  command.action(() => {
    throw new CannotFinish('this command is not built yet');
  });
}

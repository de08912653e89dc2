import { type Timetable, timetableOf } from '../health/schedules.ts';
import type { ProjectSnapshot } from './project.ts';

const timetables = new WeakMap<ProjectSnapshot, Timetable>();

/** Worked out once for each snapshot, as the watchdog asks several times a second. */
export function timetableIn(snapshot: ProjectSnapshot): Timetable {
  const timetable = timetables.get(snapshot) ?? timetableOf(snapshot.manifest.tests, snapshot.environment.watchdog);
  timetables.set(snapshot, timetable);
  return timetable;
}

export const guardError = (reason: string) =>
  new Error(`${reason}; an SQL test is read-only, and runs one SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN`);

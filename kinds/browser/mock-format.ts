import { Flag, Json, Name, ObjectOf, Optional, type Static, Whole } from '../../manifest-schema/formats/parts.ts';
import type { Findings } from '../../manifest-schema/problems.ts';

export const mockFormat = ObjectOf({
  path: Name("A glob on the path of a request to one of the test's targets, or on a whole URL."),
  method: Optional(Name('Default: any.')),
  status: Optional(Whole({ minimum: 200, maximum: 599, description: 'Default: 200.' })),
  body: Optional(Json('Text is sent as typed, and anything else as JSON.')),
  abort: Optional(Flag('The connection fails, and there is no response.')),
});
export type Mock = Static<typeof mockFormat>;

export function checkMock(mock: Mock, findings: Findings): void {
  for (const field of ['status', 'body'] as const) {
    if (mock.abort === true && mock[field] !== undefined)
      findings.report([field], `a mock with "abort" gives no response, so it takes no "${field}"`, { atKey: true });
  }
}

import {
  Choice,
  ListOf,
  OpenObjectOf,
  Optional,
  Quoted,
  type Static,
  Whole,
} from '../../manifest-schema/formats/parts.ts';
import { alertTypes } from '../health/alert.ts';

const texts = (description?: string) => ListOf(Quoted(), description);

const reason = OpenObjectOf({
  key: Quoted(),
  requirement: Quoted(),
  message: Quoted('What went wrong.'),
  name: Optional(Quoted("The test's.")),
  title: Optional(Quoted("The requirement's.")),
  runId: Optional(Quoted('The run with the result that `message` is from.')),
  since: Optional(Quoted('When it began to fail.')),
  revision: Optional(Quoted('The revision at which it began to fail.')),
  lastPassRevision: Optional(Quoted()),
  link: Optional(Quoted('The test on the Status page.')),
});

// Unknown fields are allowed throughout, so that a later release may add some.
export const alertSchema = OpenObjectOf(
  {
    id: Whole({ description: 'The same in every attempt to send it.' }),
    type: Choice([...alertTypes, 'trial'], '`trial` is sent by "verdict alerts --test".'),
    project: Quoted(),
    environment: Quoted(),
    at: Quoted('When it was raised.'),
    summary: Quoted('One line, for people.'),
    failing: texts('The keys that are announced as failing, sorted.'),
    reasons: ListOf(reason, 'Of the first 500 failing tests, the newly failing first; or of the tests that flap.'),
    recovered: Optional(texts('The keys that were announced as failing, and pass now.')),
    resolves: Optional(ListOf(Choice(['failing', 'flapping', 'unchecked']), 'What ends with this alert.')),
    since: Optional(Quoted('When the trouble that it announces, recalls or ends began.')),
    cause: Optional(Quoted('Why it crashed or is stale, which tests were retired, and what is held back.')),
    unchecked: Optional(ListOf(OpenObjectOf({ key: Quoted(), reason: Quoted() }), 'The first 20 unchecked tests.')),
    only: Optional(
      OpenObjectOf(
        { requirements: Optional(texts()), tags: Optional(texts()) },
        { description: 'For a channel that hears of only some tests, which.' },
      ),
    ),
    statusUrl: Optional(Quoted()),
  },
  { title: 'Verdict alert' },
);
export type WebhookBody = Static<typeof alertSchema>;

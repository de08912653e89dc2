import { type Fields, fieldsOf, textIn } from '../../runner/values/values.ts';

/** Azure's code, then OpenAI's. */
const policyCodes = ['content_filter', 'content_policy_violation', 'bio_policy', 'cyber_policy'];

/** Gateways also give `invalid_prompt` to a malformed or oversized request, so its message must name the policy. */
const flaggedPrompt = /^Invalid prompt: (your prompt was flagged|we['’]ve limited access)/;

/** Anthropic has no code for it. */
const blockedOutput = /^Output blocked by content filtering policy\.?$/;

/** Whether the body of a 400 says that the provider's policy blocked the prompt. Messages may quote the prompt further on. */
export function isPolicyBlock(body: Fields): boolean {
  const { code, type, message } = fieldsOf(body.error);
  if (code === 'invalid_prompt') return flaggedPrompt.test(textIn(message));
  return (
    policyCodes.includes(textIn(code)) || (type === 'invalid_request_error' && blockedOutput.test(textIn(message)))
  );
}

/** Guesses what a step does on the server, from its request and the status that it expects. */
import { namesCredential } from '../safety/portability.ts';
import type { Step } from './steps.ts';
import type { Made } from './variables.ts';

export const pathOf = ({ spec }: Step) => spec.path ?? spec.url ?? '';
export const signsIn = (step: Step) =>
  /log[-_]?[io]n|sign[-_]?in|auth(?!ors?\b)|token|session/i.test(pathOf(step)) && !signsOut(step);
export const signsOut = (step: Step) =>
  /(log|sign)[-_]?(out|off)|revoke/i.test(pathOf(step)) ||
  (step.spec.method === 'DELETE' && /token|session/i.test(pathOf(step)));
export const isStateless = (step: Step) => /\/(health\w*|ping|version|ready\w*|live\w*)\/?$/i.test(pathOf(step));

/** The values of its headers and query that sign it in. A token against forged requests goes with a cookie. */
const credentialsOf = ({ spec }: Step) =>
  Object.entries({ ...spec.query, ...spec.headers }).flatMap(([name, value]) =>
    namesCredential(name) && !/[cx]srf/i.test(name) ? String(value) : [],
  );

export const signsInWith = (step: Step, { capture }: Made) =>
  credentialsOf(step).some((value) => value.includes(`captured.${capture?.name}`));

/** `order` for `/api/v1/orders/7`. */
export function resourceOf(step: Step): string {
  const parts = pathOf(step).toLowerCase().split(/[/?]/);
  const [first = ''] = parts.filter((part) => !/^(api|rest|v\d[\w.]*|\$\{.*|)$/.test(part));
  return `${step.spec.target} ${first.replace(/(e?s|e)?(\.\w+)?$/, '')}`;
}

export const deletes = (step: Step) => step.spec.method === 'DELETE' && takesEffect(step);

/** It deletes what one of these steps has made. */
export function cleansUp(step: Step, steps: Step[]): boolean {
  const id = deletes(step) && /\$\{captured\.([\w-]+)[^/]*\/?$/.exec(pathOf(step))?.[1];
  const maker = id && steps.find(({ makes }) => makes.some(({ capture }) => capture?.name === id));
  return Boolean(maker && takesEffect(maker) && !signsIn(maker));
}

/** It changes something, and is not expected to be refused. */
export const takesEffect = ({ writes, checks, isSkipped }: Step) =>
  writes &&
  !isSkipped &&
  !checks
    .flat()
    .some(
      ({ path, op, value }) =>
        path === 'status' && /^(equals|oneOf|atLeast)$/.test(op) && [value].flat().every((code) => Number(code) >= 400),
    );

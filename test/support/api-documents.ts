const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const answering = (schema) => ({ 200: { description: 'ok', content: { 'application/json': { schema } } } });

/** An OpenAPI document in which each resource has five operations and a schema of its own, which refers to others. */
export function apiDocumentOf(operations) {
  const schemas = {
    Owner: { type: 'object', required: ['id'], properties: { id: { type: 'integer' }, manager: ref('Owner') } },
  };
  const paths = {};
  for (let index = 0; index < operations / 5; index++) {
    const name = `Thing${index}`;
    schemas[name] = {
      type: 'object',
      required: ['id', `name${index}`],
      properties: {
        id: { type: 'integer', readOnly: true },
        [`name${index}`]: { type: 'string', maxLength: 80 },
        status: { type: 'string', enum: ['open', 'closed'] },
        price: { type: 'number', minimum: 0, exclusiveMinimum: true, nullable: true },
        createdAt: { type: 'string', format: 'date-time' },
        owner: ref('Owner'),
        parent: ref(`Thing${index >> 2}`),
      },
    };
    const tags = [`group${index % 20}`];
    const requestBody = { content: { 'application/json': { schema: ref(name) } } };
    paths[`/things${index}`] = {
      get: { tags, responses: answering({ type: 'array', items: ref(name) }) },
      post: { tags, requestBody, responses: answering(ref(name)) },
    };
    paths[`/things${index}/{id}`] = {
      parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'integer' }, example: 1 }],
      get: { tags, responses: answering(ref(name)) },
      put: { tags, requestBody, responses: answering(ref(name)) },
      delete: { tags, responses: { 204: { description: 'gone' } } },
    };
  }
  return { openapi: '3.0.3', info: { title: 'Things', version: '1' }, paths, components: { schemas } };
}

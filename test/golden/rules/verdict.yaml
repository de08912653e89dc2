project: shop
tests:
  - key: orders.list
    requirement: ORDERS
    name: Orders are listed
    kind: http
    spec:
      target: api
      path: /orders/${captured.id}
      headers:
        Authorization: Bearer ${env.TOKEN}
      body: https://demo:hunter2@example.test
      form: { a: b }
      assertions:
        - { path: stauts, op: equals }
        - { path: body.items.0.id, op: exists, value: false }
        - { path: "body.items[*].paid", op: truthy }
        - { path: text, op: matches, value: "(" }
        - { path: body, op: schema, value: { requierd: [id] } }
        - { path: body.total, op: atLeast, value: many }
  - key: orders.list
    requirement: ORDERS
    name: An order is refused
    kind: sql
    spec:
      query: SELECT * FROM orders WHERE id = ${database.ID}
      allowError: true

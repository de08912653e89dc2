project: shop
requirements:
  ORDERS: { title: Customers see their orders }
  DATA: { title: The data is sound }
tests:
  - key: orders.list
    requirement: ORDERS
    name: Orders are listed
    kind: http
    spec:
      target: api
      path: /orders
      assertions:
        - { path: body.total, op: equals, value: 3 }
        - { path: body.itmes, op: minLength, value: 1, message: The sample data has orders }
        - { path: body.note, op: notContains, value: red }
        - { path: "body.items[*].price", op: greaterThan, value: 0, each: true }
        - path: body.items[0]
          op: equals
          value: { price: 5, address: "1 Long Street, Upper Wide Town, Somewhere Beyond The Hills, 12345, The Far Country" }
  - { key: data.one, requirement: DATA, name: One, kind: sql, spec: { query: SELECT 1 } }
  - { key: data.two, requirement: DATA, name: Two, kind: sql, spec: { query: SELECT 2 } }
  - { key: orders.typo, requirement: ORDERS, name: A mistyped target, kind: http, spec: { target: apl, path: / } }

project: shop
requirements:
  ORDERS: { title: Customers see their orders }
tests:
  - key: orders list
    requirement: ORDER
    name: Orders are listed
    kind: http
    spec:
      target: api
      path: /orders
      methd: GET
      timeoutMs: 5s
    assertions:
      - { path: status, op: equals, value: 200 }
  - key: orders.count
    requirement: ORDERS
    kind: htpp
    spec: {}
  - key: orders.total
    requirement: ORDERS
    name: The total is right
    kind: sql
    enabled: no
    spec:
      qeury: SELECT 1
      assertions:
        - { path: rowCount, op: eqauls, value: 1 }
        - path: rowCount
        - op: equals
  - key: orders.page
    requirement: ORDERS
    name: The page opens
    kind: browser
    spec:
      steps:
        - action: clik
        - action: click
          element: #save
      assertions:

project: shop
tests:
  - key: orders.list
    name: Orders are listed
    name: Orders are shown
    spec:
      headers: { Authorization: Bearer ${api.TOKEN} }
      assertions:
        - { path: body.items[0].id, op: exists }

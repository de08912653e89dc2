project: shop
tests: []

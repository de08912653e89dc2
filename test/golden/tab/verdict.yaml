project: shop
tests:
	- key: orders.list

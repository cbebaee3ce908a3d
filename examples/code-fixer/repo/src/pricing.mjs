function subtotal(order) {
  return order.items.reduce((sum, item) => sum + item.cents, 0);
}

function discount(order) {
  return Math.round((subtotal(order) * order.coupon.percent) / 100);
}

export function totalCents(order) {
  return subtotal(order) - discount(order);
}

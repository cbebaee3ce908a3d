export const orders = new Map([
  ['1001', { items: [{ name: 'Kettle', cents: 4000, quantity: 1 }], coupon: { percent: 10 } }],
  ['1002', { items: [{ name: 'Mug', cents: 800, quantity: 3 }], coupon: null }],
]);

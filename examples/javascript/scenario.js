// A day at the shop: `node scenario.js flawed`, or `mended`. It asserts nothing.

import { randomUUID } from "node:crypto";

const service = process.argv[2];
if (!["flawed", "mended"].includes(service)) {
  console.error("Usage: node scenario.js flawed|mended");
  process.exit(2);
}
const shop = await import(`./${service}.js`);
const yesterday = new Date(Date.now() - 24 * 3600 * 1000);

await shop.setPrices({ beans: 2400, filters: 600, grinder: 6900 });
await shop.placeOrder("grace", randomUUID(), { beans: 2, filters: 1 });
await shop.placeOrder("grace", randomUUID(), { grinder: 1, filters: 3 });
await shop.writeInvoice("grace", yesterday);

for (const order of await shop.ordersToShip()) {
  await shop.reportProgress(order, "shipped");
  await shop.reportProgress(order, "delivered");
}
await shop.handleWaitingEvents();

for (const order of await shop.orderHistory("grace")) {
  console.log(`${order.placed_at}  ${order.cents} cents, ${order.stage}`);
}

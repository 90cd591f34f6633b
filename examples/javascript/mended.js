// A coffee shop's orders, invoices and deliveries.

import { setTimeout as sleep } from "node:timers/promises";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { SQS } from "@aws-sdk/client-sqs";
import { DynamoDBDocument, paginateQuery } from "@aws-sdk/lib-dynamodb";

const WELCOME_DISCOUNT = 0.1;

const dynamodb = DynamoDBDocument.from(new DynamoDBClient());
const sqs = new SQS();
const { QueueUrl } = await sqs.createQueue({ QueueName: "order-events" });

/** Changes up to 100 prices, all at the same moment. */
export async function setPrices(prices) {
  await dynamodb.transactWrite({
    TransactItems: Object.entries(prices).map(([sku, cents]) => ({
      Put: { TableName: "Products", Item: { sku, cents } },
    })),
  });
}

/** `basket` maps each product to a quantity. Products that we no longer sell are left out. */
export async function placeOrder(customer, orderId, basket) {
  const products = await findProducts(Object.keys(basket));
  const lines = Object.fromEntries(products.map(({ sku }) => [sku, basket[sku]]));
  const fullPrice = sum(products.map(({ sku, cents }) => cents * basket[sku]));
  const discount = (await claimWelcomeDiscount(customer, orderId)) ? WELCOME_DISCOUNT : 0;
  await saveOrder({
    customer,
    order_id: orderId,
    lines,
    cents: Math.round(fullPrice * (1 - discount)),
    stage: "placed",
    placed_at: new Date().toISOString(),
  });
}

export async function writeInvoice(customer, since) {
  const orders = await queryAll({
    TableName: "Orders",
    // An index can be behind its table, and cannot be read consistently.
    ConsistentRead: true,
    KeyConditionExpression: "customer = :customer",
    FilterExpression: "placed_at >= :since",
    ExpressionAttributeValues: { ":customer": customer, ":since": since.toISOString() },
  });
  await dynamodb.update({
    TableName: "Members",
    Key: { customer },
    UpdateExpression: "SET due_cents = :cents, invoiced_at = :now",
    ExpressionAttributeValues: { ":cents": sum(orders.map(({ cents }) => cents)), ":now": new Date().toISOString() },
  });
}

export async function ordersToShip() {
  const orders = [];
  let page;
  do {
    page = await dynamodb.scan({
      TableName: "Orders",
      FilterExpression: "stage = :placed",
      ExpressionAttributeValues: { ":placed": "placed" },
      ConsistentRead: true,
      ExclusiveStartKey: page?.LastEvaluatedKey,
    });
    orders.push(...page.Items);
    // A filter can empty a page, though later pages have matches.
  } while (page.LastEvaluatedKey);
  return orders;
}

/** The carrier's webhook calls this. */
export async function reportProgress({ customer, order_id }, stage) {
  await sqs.sendMessage({ QueueUrl, MessageBody: JSON.stringify({ customer, order_id, stage }) });
}

/** Runs every minute. A message that it does not get to stays in the queue for the next time. */
export async function handleWaitingEvents() {
  while (true) {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
    if (Messages.length === 0) return;
    for (const { Body, ReceiptHandle } of Messages) {
      await advanceOrder(JSON.parse(Body));
      await sqs.deleteMessage({ QueueUrl, ReceiptHandle });
    }
  }
}

/** Newest first. It is only shown, so it may be a moment behind. */
export function orderHistory(customer) {
  return queryAll({
    TableName: "Orders",
    IndexName: "ByDate",
    KeyConditionExpression: "customer = :customer",
    ExpressionAttributeValues: { ":customer": customer },
    ScanIndexForward: false,
  });
}

async function findProducts(skus) {
  let wanted = { Products: { Keys: skus.map((sku) => ({ sku })), ConsistentRead: true } };
  const products = [];
  // A batch can succeed in part. The keys that are left come back, to be sent again.
  for (let pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
    const { Responses, UnprocessedKeys } = await dynamodb.batchGet({ RequestItems: wanted });
    products.push(...(Responses.Products ?? []));
    if (!UnprocessedKeys?.Products) return products;
    wanted = UnprocessedKeys;
    await sleep(pauseMs);
  }
}

/** Only a customer's first order gets it. */
async function claimWelcomeDiscount(customer, orderId) {
  try {
    await dynamodb.update({
      TableName: "Members",
      Key: { customer },
      UpdateExpression: "SET first_order = :id",
      ConditionExpression: "attribute_not_exists(first_order) OR first_order = :id",
      ExpressionAttributeValues: { ":id": orderId },
    });
    return true;
  } catch (error) {
    // A throttle, a 500 or a conflict does not say that the discount is used up.
    if (error.name !== "ConditionalCheckFailedException") throw error;
    return false;
  }
}

async function saveOrder(order) {
  try {
    await dynamodb.put({ TableName: "Orders", Item: order, ConditionExpression: "attribute_not_exists(order_id)" });
  } catch (error) {
    // No other checkout has this id. So an earlier attempt saved the order, and its reply was lost.
    if (error.name !== "ConditionalCheckFailedException") throw error;
  }
}

async function advanceOrder({ customer, order_id, stage }) {
  try {
    await dynamodb.update({
      TableName: "Orders",
      Key: { customer, order_id },
      UpdateExpression: "SET stage = :stage",
      // Messages can come in any order, and "shipped" must not undo "delivered".
      ConditionExpression: "stage <> :delivered",
      ExpressionAttributeValues: { ":stage": stage, ":delivered": "delivered" },
    });
  } catch (error) {
    if (error.name !== "ConditionalCheckFailedException") throw error;
  }
}

async function queryAll(query) {
  const items = [];
  for await (const page of paginateQuery({ client: dynamodb }, query)) items.push(...page.Items);
  return items;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

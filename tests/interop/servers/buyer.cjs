// A buyer on the official TypeScript client. It books a buy at $ADCP_AGENT_URL, and pauses it.
// Given the suite's keys.json, it signs its requests.
const { randomUUID } = require("node:crypto");
const { setTimeout: sleep } = require("node:timers/promises");
const { SingleAgentClient } = require("@adcp/sdk");

const [protocol, token, keysFile] = process.argv.slice(2);
const account = { brand: { domain: "acme.example" }, operator: "agency.example", sandbox: true };
const agent = { id: "seller", name: "Seller", agent_uri: process.env.ADCP_AGENT_URL, protocol, auth_token: token };
if (keysFile) {
  const key = require(keysFile).keys.find((each) => each.kid === "test-ed25519-2026");
  const private_key = { ...key, d: key._private_d_for_test_only };
  agent.request_signing = { kid: key.kid, alg: "ed25519", private_key, agent_url: "https://agency.example" };
}
const client = new SingleAgentClient(agent, { adcpVersion: "3.1" });

async function call(task, request) {
  if (!task.startsWith("get_")) request.idempotency_key = randomUUID();
  let result;
  for (let attempt = 0; attempt < 3; attempt++) {
    result = await client.executeTask(task, request);
    if (result.success) return result.data;
    await sleep(1000);
  }
  throw new Error(`${task}: ${result.error}`);
}

async function main() {
  await call("sync_accounts", { accounts: [{ ...account, billing: "operator" }] });
  const [product] = (await call("get_products", { account, buying_mode: "brief", brief: "Video" })).products;
  const { product_id, pricing_options: [{ pricing_option_id }] } = product;
  const { media_buy_id } = await call("create_media_buy", {
    account,
    brand: account.brand,
    packages: [{ product_id, pricing_option_id, budget: 5000, bid_price: 50 }],
    start_time: "2099-01-01T00:00:00Z",
    end_time: "2099-02-01T00:00:00Z",
  });
  await call("update_media_buy", { account, media_buy_id, paused: true });
  await call("get_media_buys", { account, media_buy_ids: [media_buy_id] });
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);

// The connection to gazeflow: commands, and a graph's topics and clock.

const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
const waiting = new Map();
const topics = new EventTarget();
let lastId = 0;
let offsetS = 0;

socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.topic) return topics.dispatchEvent(new CustomEvent(message.topic, { detail: message }));
  const { resolve, reject } = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error) reject(new Error(message.error));
  else resolve(message.result);
};

export const closed = new Promise((_, reject) => {
  socket.onclose = () => reject(new Error("gazeflow has stopped. You can close this page."));
});

export function on(topic, listener) {
  topics.addEventListener(topic, ({ detail }) => listener(detail));
}

export async function ask(command, args = {}) {
  await opened;
  return new Promise((resolve, reject) => {
    if (socket.readyState !== WebSocket.OPEN) return closed.catch(reject);
    waiting.set(++lastId, { resolve, reject });
    socket.send(JSON.stringify({ id: lastId, command, arguments: args }));
  });
}
closed.catch((error) => waiting.forEach(({ reject }) => reject(error)));

// The quickest exchange bounds the offset most tightly.
export async function syncClock() {
  let quickestMs = Infinity;
  for (let n = 0; n < 5; n++) {
    const sentMs = performance.now();
    const { t } = await ask("clock");
    const tookMs = performance.now() - sentMs;
    if (tookMs < quickestMs) [quickestMs, offsetS] = [tookMs, t - (sentMs + tookMs / 2) / 1000];
  }
}

export const graphTime = () => performance.now() / 1000 + offsetS;

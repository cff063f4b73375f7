// Print gaze from `gazeflow run websocket`: node print_gaze.mjs [PORT]
// Node.js 20 needs --experimental-websocket.

const socket = new WebSocket(`ws://127.0.0.1:${process.argv[2] ?? 5580}/?topics=gaze`);

socket.onerror = () => console.error("Start `gazeflow run websocket` first.");
socket.onmessage = ({ data }) => {
  const gaze = JSON.parse(data);
  if (gaze.valid) console.log(`gaze at ${gaze.x.toFixed(2)}, ${gaze.y.toFixed(2)}`);
};

// Over HTTP/1.1 a browser opens six connections to a host, for all its tabs together. So that streams never take
// them all, a tab gives up its stream once a few others have opened theirs. (Web Locks would need HTTPS.)

const MOST_STREAMS = 3;

/** Tells other tabs of a new stream. Returns a function to call when it closes. */
export function takeSlot(onCrowded) {
  const channel = new BroadcastChannel("citedrag-streams");
  const id = Math.random();
  const newer = new Set();
  channel.onmessage = ({ data }) => {
    if (data.open) newer.add(data.id);
    else newer.delete(data.id);
    if (newer.size >= MOST_STREAMS) onCrowded();
  };
  channel.postMessage({ id, open: true });
  return (crowdedOut) => {
    if (!crowdedOut) channel.postMessage({ id, open: false });
    channel.close();
  };
}

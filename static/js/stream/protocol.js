// The order that one attempt's events must keep. docs/runs.md describes the protocol.

export const KINDS = ["run_started", "answer_reset", "answer_delta", "evidence", "trace", "metadata", "end"];
const ENDINGS = ["completed", "awaiting_approval", "interrupted", "cancelled", "failed"];

export class Violation extends Error {}

function demand(condition, rule) {
  if (!condition) throw new Violation(rule);
}

export class StreamCheck {
  seq = null; // of the last event accepted
  ended = false;
  #deltas = 0;
  #hasMetadata = false;

  constructor(runId, attempt) {
    this.runId = runId;
    this.attempt = attempt;
  }

  /** The event's data, if it may come now. Otherwise throws a Violation that names the rule. */
  accept(kind, json) {
    demand(!this.ended, "event after end");
    const data = parse(json);
    demand(data.run_id === this.runId && data.attempt === this.attempt, "another run");
    demand((kind === "run_started") === (this.seq === null), this.seq === null ? "no start" : "second start");
    if (kind === "answer_delta") {
      demand(typeof data.text === "string", "malformed data");
      demand(data.index === this.#deltas++, "gap in deltas");
    } else if (kind === "metadata") {
      demand(!this.#hasMetadata, "second metadata");
      this.#hasMetadata = true;
    } else if (kind === "end") {
      demand(ENDINGS.includes(data.status), "malformed data");
      demand(data.status !== "completed" || this.#hasMetadata, "completed without metadata");
    }
    demand(this.seq === null || data.seq === this.seq + 1, "gap in events");
    this.seq = data.seq;
    this.ended = kind === "end";
    return data;
  }
}

function parse(json) {
  let data = null;
  try {
    data = JSON.parse(json);
  } catch {
    // refused just below
  }
  demand(Number.isInteger(data?.seq), "malformed data");
  return data;
}

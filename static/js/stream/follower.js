// <run-follower> keeps an unfinished turn up to date. A stream only ever draws a draft: however it ends, the page
// asks the server where the run stands and shows that. Nothing here submits a question.

import { Draft } from "./draft.js";
import { KINDS, StreamCheck, Violation } from "./protocol.js";
import { takeSlot } from "./slots.js";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_SILENCE_MS = 15_000;

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

class RunFollower extends HTMLElement {
  #stream = null; // {element, release} while one is open
  #check = null; // kept across reconnects, so that only what was missed is replayed
  #crowdedOut = false;
  #pause = FIRST_PAUSE_MS;
  #timer;
  #listeners;

  connectedCallback() {
    this.turn = this.closest(".turn");
    this.#listeners = new AbortController();
    const { signal } = this.#listeners;
    document.addEventListener("visibilitychange", () => this.#attend(), { signal });
    addEventListener("focus", () => this.#crowdedOut && this.#attend(), { signal });
    if (this.dataset.eventsUrl) {
      this.phases = JSON.parse(this.dataset.phases);
      const csrfToken = this.querySelector("[name=csrfmiddlewaretoken]").value;
      this.draft = new Draft(this.querySelector(".draft"), this.dataset.draftUrl, csrfToken);
    }
    queueMicrotask(() => this.#carryOn()); // once htmx has finished the swap that brought this in
  }

  disconnectedCallback() {
    this.#listeners.abort();
    clearTimeout(this.#timer);
    this.#close();
  }

  #attend() {
    this.#close();
    this.#crowdedOut = false;
    if (!document.hidden) this.#askServer();
  }

  #carryOn() {
    if (!this.isConnected || document.hidden) return;
    if (this.#stream) return this.#watchForSilence();
    if (this.draft && !this.#crowdedOut && !this.#check?.ended) return this.#open();
    if (this.#crowdedOut) this.#setPhase("elsewhere");
    this.#later(() => this.#askServer());
  }

  #later(action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, this.#pause);
    this.#pause = Math.min(this.#pause * 2, LONGEST_PAUSE_MS);
  }

  /** A dead connection, or a proxy that holds the stream back, raises no error. */
  #watchForSilence() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#askServer(), LONGEST_SILENCE_MS);
  }

  #open() {
    this.#check ??= new StreamCheck(this.dataset.run, Number(this.dataset.attempt));
    const after = this.#check.seq === null ? "" : `&after=${this.#check.seq}`;
    const element = document.createElement("div");
    element.setAttribute("hx-ext", "sse");
    element.setAttribute("sse-connect", this.dataset.eventsUrl + after);
    element.setAttribute("sse-swap", KINDS.join(","));
    element.addEventListener("htmx:sseBeforeMessage", (event) => {
      event.preventDefault(); // the data is JSON, never HTML to swap in
      if (this.#stream?.element === element) this.#receive(event.detail.type, event.detail.data);
    });
    element.addEventListener("htmx:sseOpen", ({ detail: { source } }) => {
      if (after) this.#setPhase("working");
      // The extension would log a drop as an error, and reconnect without asking what has become of the run.
      source.onerror = () => this.#lose();
    });
    element.addEventListener("htmx:sseError", () => this.#lose());
    const release = takeSlot(() => {
      this.#crowdedOut = true;
      this.#close();
      this.#carryOn();
    });
    this.#stream = { element, release };
    this.append(element);
    htmx.process(element);
    this.#watchForSilence();
  }

  #close() {
    if (!this.#stream) return;
    const { element, release } = this.#stream;
    this.#stream = null;
    htmx.trigger(element, "htmx:beforeCleanupElement");
    element.remove();
    release(this.#crowdedOut);
  }

  #receive(kind, json) {
    let data;
    try {
      data = this.#check.accept(kind, json);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      console.warn(`Run ${this.dataset.run}: the stream broke the protocol: ${error.message}`);
      this.#startAfresh();
      return this.#lose();
    }
    this.#watchForSilence();
    if (kind === "run_started") this.#setPhase("working");
    if (kind === "answer_reset") this.draft.reset();
    if (kind === "answer_delta") this.draft.append(data.text);
    if (kind === "trace") {
      this.#setPhase(data.step);
      htmx.trigger(this.turn, "run-progress", data);
    }
    // The stream is left for the server to close, so that anything sent after its end is caught.
    if (kind === "end") this.#askServer();
  }

  #lose() {
    this.#close();
    if (this.#check?.ended) return; // closed in good order, and the server has been asked
    this.#setPhase("lost");
    this.#askServer({ wait: true });
  }

  async #askServer({ wait = false } = {}) {
    clearTimeout(this.#timer);
    const turn = await this.#fetchTurn();
    if (!this.isConnected) return;
    if (turn) return this.#replaceTurn(turn);
    if (turn === null) {
      this.#close();
      this.#setPhase("lost");
      return this.#later(() => this.#askServer());
    }
    if (this.#check?.ended) {
      // The stream said that it was over and the server says not: believe nothing that it brought.
      this.#close();
      this.#startAfresh();
      wait = true;
    }
    if (!wait) return this.#carryOn();
    this.#setPhase("still_running");
    this.#later(() => this.#carryOn());
  }

  #startAfresh() {
    this.#check = null;
    this.draft.reset();
  }

  /** The turn's new HTML; "" if nothing has changed; null if the server gave no answer. */
  async #fetchTurn() {
    try {
      const options = { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(30_000) };
      const response = await fetch(this.dataset.stateUrl, options);
      // Signed out, removed from the workspace, or the conversation is gone: let the server say which.
      if (response.headers.has("HX-Redirect") || [403, 404].includes(response.status)) {
        location.reload();
        return null;
      }
      return response.ok ? await response.text() : null;
    } catch {
      return null;
    }
  }

  #replaceTurn(html) {
    const { id } = this.turn;
    const hadFocus = this.turn.contains(document.activeElement);
    htmx.swap(this.turn, html, { swapStyle: "outerHTML" });
    const turn = document.getElementById(id);
    announce(turn.dataset.announce);
    if (hadFocus) turn.focus({ preventScroll: true });
  }

  #setPhase(name) {
    const [label, text] = [this.querySelector(".phase"), this.phases?.[name]];
    if (!text || label.textContent === text) return;
    label.textContent = text;
    announce(text);
  }
}

customElements.define("run-follower", RunFollower);

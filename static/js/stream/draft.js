// An answer as it streams in. Plain words appear at once; anything that may be markup is typeset by the server.

const PAUSE_MS = 150;
const MAYBE_MARKUP = /[\n*_`~$\\[\]|#>&]/;

export class Draft {
  #open = ""; // the source of the blocks that can still change
  #typeset = 0; // how much of it the server has typeset
  #busy = false;
  #era = 0; // replies to text that has since been withdrawn are dropped

  constructor(element, url, csrfToken) {
    Object.assign(this, { element, url, csrfToken });
    this.reset();
  }

  reset() {
    this.#era++;
    this.#open = "";
    this.#typeset = 0;
    this.rest = document.createElement("div");
    this.tail = new Text();
    this.element.replaceChildren(this.rest);
    this.rest.append(this.tail);
  }

  append(text) {
    this.#open += text.replaceAll("\r", "");
    this.#update();
  }

  async #update() {
    const waiting = this.#open.slice(this.#typeset);
    this.tail.data = waiting.split(MAYBE_MARKUP, 1)[0];
    if (this.#busy || this.tail.data === waiting) return;
    this.#busy = true;
    const [era, source] = [this.#era, this.#open];
    const reply = await this.#render(source);
    if (era === this.#era && reply) this.#show(source, reply);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    this.#busy = false;
    if (era === this.#era && !reply) this.tail.data = this.#open.slice(this.#typeset);
    else if (this.element.isConnected) this.#update();
  }

  async #render(source) {
    try {
      const body = new URLSearchParams({ text: source, csrfmiddlewaretoken: this.csrfToken });
      const response = await fetch(this.url, { method: "POST", body });
      return response.ok ? await response.json() : null;
    } catch {
      return null;
    }
  }

  #show(source, { finished, rest, lines }) {
    const open = source.split("\n").slice(lines).join("\n");
    this.#open = this.#open.slice(source.length - open.length);
    this.#typeset = open.replace(/ +$/, "").length; // Markdown drops a last space, which the next word needs
    this.rest.insertAdjacentHTML("beforebegin", finished);
    this.rest.innerHTML = rest;
    const last = [...this.rest.querySelectorAll("p, li, td:not(:empty), h3, h4, pre")].at(-1);
    (open.endsWith("\n") || !last ? this.rest : last).append(this.tail);
    this.tail.data = this.#open.slice(this.#typeset).split(MAYBE_MARKUP, 1)[0];
  }
}

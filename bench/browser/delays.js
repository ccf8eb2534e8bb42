// How long a Stop would wait at any moment: the engine is asked a trifle again and again, on the channel of Stop.

/** Runs before the page's own script. Leaves the longest wait under each status, in seconds, in `self.delays`. */
export function watchDelays() {
  const delays = /** @type {Record<string, number>} */ ({});
  Object.assign(self, { delays });

  /** @param {Worker} engine */
  function keepAsking(engine) {
    const status = document.querySelector("[role=status]")?.textContent;
    const [phase, asked] = [status?.match(/^[a-z ]*/i)?.[0].trim() ?? "", performance.now()];
    engine.addEventListener("message", function hear({ data }) {
      if (data.id !== -1) return;
      engine.removeEventListener("message", hear);
      delays[phase] = Math.max(delays[phase] ?? 0, (performance.now() - asked) / 1000);
      setTimeout(keepAsking, 20, engine);
    });
    engine.postMessage({ id: -1, name: "execute", parameters: [{ Question: "Device" }, []] });
  }

  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (/** @type {[any, any?]} */ ...message) {
    if (message[0].name === "openEngine") setTimeout(keepAsking, 20, this);
    postMessage.apply(this, message);
  };
}

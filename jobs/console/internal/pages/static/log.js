// Fills the element with data-log, and follows the log until its run has ended.
"use strict";

// More lines than this would make the page slow. So it stops here until "Show more" is
// pressed, and "Go to the end" drops the oldest lines to stay near this number.
const logBatch = 20000;

async function follow(log) {
  const note = log.lastElementChild;
  const [more, end] = ["log-more", "log-end"].map((id) => document.getElementById(id));
  const pieces = []; // the text nodes that are shown, each with its count of lines
  let [from, limit, dropped] = [1, logBatch, 0];
  let goOn = () => {};

  const shown = () => pieces.reduce((sum, piece) => sum + piece.count, 0);
  const scrollToEnd = () => (log.scrollTop = log.scrollHeight);
  more.onclick = () => {
    limit += logBatch;
    goOn();
  };
  end.onclick = () => {
    limit = Infinity;
    scrollToEnd();
    goOn();
  };

  function append(lines) {
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
    const text = new Text(lines.join("\n") + "\n");
    note.before(text);
    pieces.push({ text, count: lines.length });
    while (limit === Infinity && shown() - pieces[0].count >= logBatch) {
      const { text: oldest, count } = pieces.shift();
      dropped += count;
      oldest.remove();
      log.dataset.dropped = `${dropped.toLocaleString("en")} earlier lines are left out. Reload the page to see them.`;
    }
    if (wasAtEnd) scrollToEnd();
  }

  while (log.isConnected) {
    const { text, problem } = await ask("refresh", `${log.dataset.log}&from=${from}`);
    const page = problem ? { next: from, note: `${problem} The log may have more.` } : JSON.parse(text);
    from = page.next;
    note.textContent = page.note;
    if (page.endOnly && pieces.length > 0) append(["", "[The stored end follows. It may repeat or skip some lines.]"]);
    if (page.lines?.length) append(page.lines);
    if (page.done) return;
    if (shown() >= limit) {
      [more.hidden, note.textContent] = [false, "There is more."];
      await new Promise((resolve) => (goOn = resolve));
      more.hidden = true;
    } else if (!page.lines?.length) {
      await sleep(1000);
    }
  }
}

const followed = new WeakSet();

function followNew() {
  const log = document.querySelector("[data-log]");
  if (!log || followed.has(log)) return;
  followed.add(log);
  follow(log);
}

followNew();
document.addEventListener("morphed", followNew);

// Timing in the page, for the benchmarks.

// Runs in the page. Each frame takes one key. Most are spent zoomed far out, where there is most to draw.
export async function timeFrames() {
  const canvas = document.querySelector(".timeline");
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  for (const key of "+>><-++>><<--+-+-++++++++>><<0".repeat(2)) {
    const start = performance.now();
    canvas.dispatchEvent(
      new KeyboardEvent("keydown", { key: { ">": "ArrowRight", "<": "ArrowLeft" }[key] ?? key }),
    );
    await frame();
    await new Promise((done) => setTimeout(done));
    times.push(performance.now() - start);
  }
  return times;
}

export const quantile = (values, part) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * part)];

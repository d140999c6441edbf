/** With data inside, the page is a report. Without, it is live. */
import { clusterSheet } from "./cluster";
import type { Folder, Report, SharedCluster } from "./data";
import { folderSheet } from "./folder/sheet";
import { Frame } from "./frame";
import { LivePage } from "./live";
import { reportSheet } from "./report";
import { linkTo, route, watchRoute } from "./route";
import { type Sheet, messageSheet } from "./sheet";
import { takeTokenFromUrl } from "./token";

/** Large data is deflated, and then in base64. */
async function unpack(text: string): Promise<unknown> {
  if (text.startsWith("{")) return JSON.parse(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function fileSheet(data: Report | Folder | SharedCluster): Sheet {
  if ("cluster" in data) return clusterSheet(data);
  if (!("fleet" in data)) return reportSheet(data);
  const label = "Applications";
  const report = data.reports?.find(
    (_, i) => data.fleet.applications[i].key === route().application,
  );
  if (!report) return folderSheet(data, label);
  return { ...reportSheet(report), crumbs: [{ label, link: linkTo({}) }] };
}

async function start(frame: Frame): Promise<void> {
  const text = document.getElementById("data")?.textContent;
  const data = text ? ((await unpack(text)) as Report | Folder | SharedCluster) : undefined;
  if (data) {
    frame.sheet = () => fileSheet(data);
    return watchRoute(() => frame.draw());
  }
  const live = new LivePage(frame);
  frame.sheet = () => live.sheet();
  watchRoute(() => frame.draw(), takeTokenFromUrl);
  await live.run();
}

const frame = new Frame();
start(frame).catch((error: unknown) => {
  frame.sheet = () => messageSheet("Error", `This report cannot be shown: ${String(error)}`);
  frame.draw();
  throw error;
});

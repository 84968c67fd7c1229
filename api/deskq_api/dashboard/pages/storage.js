// The health of Redis and the blob store, and backups.

import { card, download, facts, heading, notice } from "../components/parts.js";
import { settingsTabs } from "../components/settings.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, plural, size, when } from "../lib/format.js";

const ABOUT_BACKUPS =
  "A backup has all records, pictures and files, and is made while deskq runs. It does not hold " +
  "the secret key, so keep that too. The command deskq restore puts it into an empty installation.";

export function storagePage() {
  let storage;
  return {
    title: "Storage",
    async load() {
      storage = await get("/v1/storage");
    },
    view: () => [
      heading("Storage", "Redis, the blob store and their backups"),
      settingsTabs("storage"),
      storage.problems.length
        ? storage.problems.map((problem) => notice("failed", "This needs mending.", problem))
        : notice(
            "completed",
            "All is well.",
            "Redis keeps every write, and both stores have room.",
          ),
      h(".panels", health(storage), backups(storage)),
    ],
  };
}

function health({ jobs, redis_bytes: used, redis_most_bytes: most, redis_losses: losses }) {
  const lost = `It has gone back in time ${plural(losses, "time")}, which leaves rows in doubt.`;
  const figures = {
    "Jobs kept": count(jobs),
    "Redis's memory": most ? `${size(used)} of ${size(most)}` : size(used),
    Losses: losses > 0 && lost,
  };
  return card("In use", facts(figures));
}

const backups = ({ backed_up_at: at }) =>
  card(
    "Backups",
    at
      ? h("p", `The last was made ${ago(at)}, at ${when(at)}.`)
      : h("p.warning", "None has been made."),
    h("p.muted", ABOUT_BACKUPS),
    h(".actions", download("Download a backup", "/v1/backup.tar")),
  );

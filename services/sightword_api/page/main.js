// Starts the page, and shows the view that the address names.
//
// A view is a function of the session and an abort signal, which fires when the view is left. It
// returns its `element`, and `show(place)`, called whenever the address changes. It may also
// return `refresh()`, called when this page has changed the collection.

import * as api from "./api.js";
import { drawBar, TITLES } from "./bar.js";
import { clustersView } from "./clusters.js";
import { fill } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { duplicatesView } from "./duplicates.js";
import { openDetails } from "./library/details.js";
import { libraryView } from "./library/view.js";
import * as router from "./router.js";
import { openMatch } from "./search/match.js";
import { searchView } from "./search/view.js";
import { statusView } from "./status/view.js";
import { keyForm } from "./unlock.js";
import { button, failure, toast } from "./widgets.js";

const VIEWS = {
  search: searchView,
  library: libraryView,
  duplicates: duplicatesView,
  clusters: clustersView,
  status: statusView,
};
const DIALOGS = { details: openDetails, compare: openMatch };

const main = document.getElementById("view");
let server = null; // what the key allows, and the names of the collections; null while locked
let shown = null;
let dialog = null;

async function connect() {
  leaveView();
  const { access, needs_key } = await api.rights();
  if (access === "none") return lock();
  server = { writable: access === "write", locks: needs_key, names: await api.collections() };
  await navigate();
}

function lock() {
  server = null;
  leaveView();
  closeDialog();
  drawBar(null);
  fill(
    main,
    keyForm(() => connect().catch(showFailure)),
  );
}

function leaveView() {
  shown?.leaving.abort();
  shown = null;
}

async function navigate() {
  if (!server) return;
  const { details, compare, ...place } = router.current();
  const name = Object.hasOwn(VIEWS, place.view ?? "") ? place.view : "search";
  const usual = server.names.includes("default") ? "default" : (server.names[0] ?? "default");
  const collection = place.collection ?? usual;

  if (shown?.name !== name || shown.session.collection.name !== collection) {
    const first = !shown;
    leaveView();
    const session = { ...server, collection: new api.Collection(collection) };
    const leaving = new AbortController();
    shown = { name, session, leaving, view: VIEWS[name](session, leaving.signal) };
    document.title = `${TITLES[name]} · Sightword`;
    drawBar(session, name);
    fill(main, shown.view.element);
    if (!first) main.focus({ preventScroll: true });
  }
  showDialog(router.current());
  if (shown.place === JSON.stringify(place)) return; // only a dialog came or went
  const mine = shown;
  mine.place = JSON.stringify(place);
  try {
    await mine.view.show(place);
    if (shown === mine) scrollTo(0, history.state?.scroll ?? 0);
  } catch (error) {
    if (shown === mine) showFailure(error);
  }
}

function showDialog(place) {
  const parameter = Object.keys(DIALOGS).find((name) => name in place);
  const key = parameter && `${parameter}=${place[parameter]}`;
  if (dialog?.key === key) return;
  closeDialog();
  if (!parameter) return;
  const onClose = () => dialog?.element === element && router.leave(parameter);
  const element = DIALOGS[parameter](shown.session, place[parameter], onClose);
  dialog = { key, element };
}

function closeDialog() {
  dialog?.element.close();
  dialog = null;
}

function showFailure(error) {
  if (error.name === "AbortError" || error.code === "unauthorised") return;
  leaveView();
  fill(
    main,
    failure(
      error,
      button("Try again", () => connect().catch(showFailure)),
    ),
  );
}

api.events.addEventListener("locked", () => server && lock());
api.events.addEventListener("changed", async () => {
  shown?.view.refresh?.();
  const names = await api.collections();
  if (!server || `${names}` === `${server.names}`) return;
  server.names = names;
  if (shown) drawBar(Object.assign(shown.session, server), shown.name);
});

// The server's refusal of a click is news for the user; anything else is a bug for the console.
addEventListener("unhandledrejection", (event) => {
  const refused = event.reason instanceof api.ApiError;
  if (refused) toast(event.reason.message);
  if (refused || event.reason?.name === "AbortError") event.preventDefault();
});

acceptDrops(() => shown);
router.start(navigate);
connect().catch(showFailure);

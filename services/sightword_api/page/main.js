// Starts the page, and shows the view that the address names.
//
// A view is a function of the session and an abort signal, which fires when the view is left. It
// returns its `element`, and `show(place)`, called whenever the address changes. It may also
// return `refresh(outcomes)`, called when this page has changed the collection, and `hit(id)`, from
// which a dialog learns what a search found.

import * as api from "./api.js";
import { drawBar, TITLES, viewsFor } from "./bar.js";
import { clustersView } from "./clusters.js";
import { guardDoubleClicks } from "./dialog.js";
import { fill } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { duplicatesView } from "./duplicates.js";
import { keepFocus } from "./focus.js";
import { openDetails } from "./library/details.js";
import { libraryView } from "./library/view.js";
import { renewLinks } from "./links.js";
import * as router from "./router.js";
import { openMatch } from "./search/match.js";
import { searchView } from "./search/view.js";
import { absentView } from "./status/collections.js";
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
const USUAL = "default"; // the collection that the command uses unless told otherwise

const main = document.getElementById("view");
let server = null; // what the key allows, and the names of the collections; null while locked
let shown = null;
let dialog = null;

const start = () => connect().catch(showFailure);

async function connect() {
  leaveView();
  const { access, rights, needs_key } = await api.rights();
  if (access === "none") return lock();
  server = { writable: access === "write", rights, locks: needs_key, names: [] };
  await navigate();
}

function lock() {
  server = null;
  leaveView();
  closeDialog();
  dialog = null; // so that the address keeps it, for when the key is given
  drawBar(null);
  fill(main, keyForm(start));
}

function leaveView() {
  shown?.leaving.abort();
  shown = null;
}

/** Resolves to whether they have changed. */
async function listCollections() {
  const names = await api.collections();
  if (!server || `${names}` === `${server.names}`) return false;
  server.names = names;
  if (shown) drawBar(Object.assign(shown.session, server), shown.name);
  return true;
}

async function navigate() {
  if (server && !server.names.includes(router.current().collection)) await listCollections();
  if (!server) return;
  // Always in the address, or a bookmark would open another once the usual one changes.
  if (!router.current().collection)
    router.amend({ collection: server.names.includes(USUAL) ? USUAL : (server.names[0] ?? USUAL) });

  const { details, compare, ...place } = router.current();
  const mine = enter(viewsFor(server).includes(place.view) ? place.view : "search", place.collection);
  const moved = mine.place !== (mine.place = JSON.stringify(place)); // or only a dialog came or went
  const showing = moved && mine.view.show(place);
  showDialog(router.current());
  try {
    await showing;
    if (moved && shown === mine) scrollTo(0, history.state?.scroll ?? 0);
  } catch (error) {
    if (shown === mine) throw error;
  }
}

/** Put this view on screen, unless it is there. */
function enter(name, collection) {
  const firstRun = collection === USUAL && !server.names.length;
  const make = firstRun || server.names.includes(collection) ? VIEWS[name] : absentView;
  if (shown?.name === name && shown.make === make && shown.session.collection.name === collection)
    return shown;

  const first = !shown;
  leaveView();
  const session = { ...server, collection: new api.Collection(collection, server.writable) };
  const leaving = new AbortController();
  shown = { name, make, session, leaving, view: make(session, leaving.signal) };
  document.title = `${TITLES[name]} · ${collection} · Sightword`;
  drawBar(session, name);
  fill(main, shown.view.element);
  if (!first) main.focus({ preventScroll: true });
  return shown;
}

function showDialog(place) {
  const parameter = Object.keys(DIALOGS).find((name) => name in place);
  const id = place[parameter];
  if (dialog?.parameter === parameter && dialog?.id === id) return;
  closeDialog();
  if (!parameter) return;
  const onClose = () => {
    if (dialog?.element !== element) return;
    if (router.current()[parameter] === id) router.leave(parameter);
    else dialog = null;
  };
  const element = DIALOGS[parameter](shown.session, id, onClose, shown.view);
  dialog = { parameter, id, element };
}

/** One with unsaved changes may come back, so it is forgotten only once it has gone. */
function closeDialog() {
  if (dialog?.element.isConnected) dialog.element.close();
  else dialog = null;
}

function showFailure(error) {
  if (error.name === "AbortError" || error.code === "unauthorised") return;
  leaveView();
  fill(main, failure(error, button("Try again", start)));
}

api.events.addEventListener("locked", () => server && lock());
api.events.addEventListener("changed", async ({ detail }) => {
  const mine = shown;
  followCollections();
  try {
    await mine?.view.refresh?.(detail ?? []);
  } catch (error) {
    if (shown === mine) showFailure(error);
  }
});

/** Collections come and go, here and in other tabs. An outage is for the next click to report. */
async function followCollections() {
  if (shown && (await listCollections().catch(() => false))) navigate().catch(showFailure);
}
addEventListener("focus", followCollections);

// The server's refusal of a click is news for the user; anything else is a bug for the console.
addEventListener("unhandledrejection", (event) => {
  const refused = event.reason instanceof api.ApiError;
  if (refused) toast(event.reason.message);
  if (refused || event.reason?.name === "AbortError") event.preventDefault();
});

acceptDrops(() => shown);
keepFocus();
guardDoubleClicks();
renewLinks();
router.start(() => navigate().catch(showFailure));
start();

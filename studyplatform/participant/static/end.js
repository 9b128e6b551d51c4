// Importing this sends the events that the last step left.
import "./events.js";
import { prepare } from "./shown.js";
import { keep } from "./tab.js";

keep(`draft:${document.body.dataset.home}`, null);
prepare(document.querySelector("main"), { id: "", words: {}, log() {} });

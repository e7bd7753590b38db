import { createContext } from "preact";
import type { ReaderWindow } from "./use-window.ts";

/** Lets a badge or a loop's step lead to any exchange of the conversation, loaded or not. */
export const GoToContext = createContext<ReaderWindow["goTo"]>(() => {});

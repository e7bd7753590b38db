import { useRef, useState } from "preact/hooks";

type Action = { run: (change: () => Promise<unknown>) => Promise<void>; isBusy: boolean; problem: string | null };

/** Makes one change at a time, so that a double click is one request, and keeps the reason if it fails. */
export function useAction(): Action {
  const isRunning = useRef(false);
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false, problem: null });

  async function run(change: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true, problem: null });
    const problem = await change().then(
      () => null,
      // The server's "name: must not be empty." is shown as "The name must not be empty."
      (error: Error) => error.message.replace(/^(\w+): (?=must )/, "The $1 "),
    );
    isRunning.current = false;
    setState({ isBusy: false, problem });
  }

  return { run, ...state };
}

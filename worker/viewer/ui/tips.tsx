import type { VNode } from "preact";

const SEARCHES = [
  ["retry backoff", "All of the words"],
  ['"flaky test"', "A phrase"],
  ["migrat* table", "A word's beginning"],
  ["src/cart.ts", "A path"],
  ["why are invoices slow", "A question finds the best matches"],
  ["total", "Also within cartTotal"],
];

const KEYS: [keys: string[], meaning: string][] = [
  [["/"], "Search"],
  [["j", "k"], "Next and previous in the list"],
  [["Enter"], "Read it"],
  [["n", "p"], "Next and previous exchange"],
  [["m", "M"], "Next and previous match"],
  [["g", "G"], "Start and end of the conversation"],
  [["Esc"], "Back to the list"],
  [["1", "2", "3"], "Go to the page with that place in the bar"],
  [["r"], "Refresh"],
  [["?"], "Show these tips"],
];

export function Tips(): VNode {
  return (
    <div class="tips">
      <h2>Searching</h2>
      <dl>
        {SEARCHES.map(([example, meaning]) => (
          <div key={example}>
            <dt>
              <code>{example}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <h2>Keys</h2>
      <dl>
        {KEYS.map(([keys, meaning]) => (
          <div key={meaning}>
            <dt>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

/**
 * The same Durable Objects, with `around({ object, method, args }, run)` wrapped about each call: to count, delay or fail
 * it. Under another `prefix`, each name is another object.
 */
export function watchObjects(namespace, around, prefix = "") {
  return {
    // workerd has no jurisdictions. Like a real one, this gives every name another object.
    jurisdiction: (name) => watchObjects(namespace, around, `${prefix}${name}/`),
    getByName: (object, location) =>
      new Proxy(
        {},
        {
          get:
            (_, method) =>
            (...args) =>
              around({ object, method, args, location, prefix }, () =>
                namespace.getByName(prefix + object)[method](...args),
              ),
        },
      ),
  };
}

/** Calls `onQuery(sql, values, cursor)` for each statement of one object's SQLite. The cursor counts rows as it is read. */
export function watchSql(sql, onQuery) {
  const { exec } = Object.getPrototypeOf(sql);
  sql.exec = (text, ...values) => {
    const cursor = exec.call(sql, text, ...values);
    onQuery(text, values, cursor);
    return cursor;
  };
}

import { useEffect, useState } from "react";

/** Null until the data has come. A request that fails is not sent again, as in most apps. */
export function useJson(url) {
  const [data, setData] = useState(null);
  useEffect(() => {
    fetch(url)
      .then((response) => (response.ok ? response.json() : null))
      .then(setData);
  }, [url]);
  return data;
}

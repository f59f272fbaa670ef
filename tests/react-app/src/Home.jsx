import { Link } from "react-router-dom";

import Page from "./Page.jsx";

export default function Home() {
  return (
    <Page title="Fresh every morning">
      <Link to="/about#hours">Opening hours</Link>
      {/* Planted faults: there is no such part, and no such route. */}
      <Link to="/about#jobs">Jobs</Link>
      <Link to="/cakes">Cakes</Link>
    </Page>
  );
}

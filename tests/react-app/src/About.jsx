import Page from "./Page.jsx";
import { useJson } from "./useJson.js";

export default function About() {
  // Planted faults: neither the reviews nor the picture are there.
  const reviews = useJson("/api/reviews.json");
  return (
    <Page title="About us">
      <img src="/oven.jpg" alt="The oven" />
      <h2 id="hours">Opening hours</h2>
      <p>From six until the shelves are empty.</p>
      {reviews && <p>{reviews.length} reviews</p>}
    </Page>
  );
}

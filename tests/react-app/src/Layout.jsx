import { Suspense } from "react";
import { Link, Outlet } from "react-router-dom";

export default function Layout() {
  return (
    <>
      <nav>
        <img src="/loaf.svg" alt="" width="16" />
        <Link to="/">Home</Link>
        <Link to="/breads">Breads</Link>
        <Link to="/about">About</Link>
      </nav>
      <Suspense fallback={<p>Loading…</p>}>
        <Outlet />
      </Suspense>
    </>
  );
}

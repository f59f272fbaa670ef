import { StrictMode, lazy } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider, createBrowserRouter, createHashRouter } from "react-router-dom";

import Home from "./Home.jsx";
import Layout from "./Layout.jsx";
import NotFound from "./NotFound.jsx";
import "./main.css";

const About = lazy(() => import("./About.jsx"));
const Bread = lazy(() => import("./Bread.jsx"));
const Breads = lazy(() => import("./Breads.jsx"));

const createRouter = import.meta.env.MODE === "hash" ? createHashRouter : createBrowserRouter;
const router = createRouter([
  {
    element: <Layout />,
    children: [
      { path: "/", element: <Home /> },
      { path: "/about", element: <About /> },
      { path: "/breads", element: <Breads /> },
      { path: "/breads/:slug", element: <Bread /> },
      { path: "*", element: <NotFound /> },
    ],
  },
]);

createRoot(document.getElementById("root")).render(
  <StrictMode>
    <RouterProvider router={router} />
  </StrictMode>,
);

import { ChevronDown, Menu as MenuIcon } from "lucide-react";
import { choiceIn } from "../state/filters";
import { linkTo, useRoute } from "../state/router";
import { Menu } from "../ui/Menu";
import { groups, type Page, pages } from "./pages";

const pagesOf = (group?: Page["group"]) => pages.filter((page) => page.group === group && !page.unlisted);

/** A wide window has the main pages and a menu for each group. A narrow one has one menu of them all. */
export function Navigation() {
  const route = useRoute();
  const current = pages.find(({ name }) => name === route.page);
  const links = (group?: Page["group"]) =>
    pagesOf(group).map(({ name, title, icon: Icon, filtered }) => (
      <a
        key={name}
        href={linkTo(name, filtered && current?.filtered ? choiceIn(route) : {})}
        aria-current={name === route.page ? "page" : undefined}
      >
        <Icon />
        {title}
      </a>
    ));
  const narrowLabel = (
    <>
      <MenuIcon />
      <span className="unseen">Pages:</span>
      <span className="cut">{current?.title}</span>
    </>
  );
  return (
    <nav aria-label="Pages">
      <div className="wide-pages">
        {links()}
        {groups.map((group) => (
          <Menu
            key={group}
            className="page-group"
            current={current?.group === group}
            label={
              <>
                {group} <ChevronDown />
              </>
            }
          >
            <div className="menu-links">{links(group)}</div>
          </Menu>
        ))}
      </div>
      <div className="narrow-pages">
        <Menu label={narrowLabel}>
          <div className="menu-links">{links()}</div>
          {groups.map((group) => (
            <div key={group} className="menu-links">
              <p className="muted">{group}</p>
              {links(group)}
            </div>
          ))}
        </Menu>
      </div>
    </nav>
  );
}

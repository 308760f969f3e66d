import { Search } from "lucide-static";
import { type Html, Icon } from "./basics.tsx";

interface FilterProps {
  /** The id of the element whose children are hidden unless they hold every typed word. */
  target: string;
  label: string;
  /** Keeps the text in this parameter of the URL. */
  parameter?: string;
}

export function Filter({ target, label, parameter }: FilterProps): Html {
  return (
    <label class="filter">
      <Icon svg={Search} />
      <input
        id={`${target}-filter`}
        type="search"
        placeholder={label}
        aria-label={label}
        autocomplete="off"
        data-filter={target}
        data-parameter={parameter}
      />
    </label>
  );
}

# Stands in for the agent: for each prompt, the shell text to run and the reply to give.
# It makes three mistakes for the workflow to catch: a broken link, a file that it never cites, and a wrong label.

enumerate-surfaces:
  - reply:
      discovered:
        - {kind: surface, target: "server:pantry", context: The routes and both screens are in pantry/app.py.}

investigate:
  - run: |
      mkdir -p docs/features/pantry/http docs/features/pantry/gui/screens
      cd docs/features/pantry
      cat > http/pantry.md <<'END'
      ---
      type: server
      slug: pantry
      title: The pantry server
      ---
      # The pantry server

      - code: `pantry/app.py::Handler`
      - launch: `python3 app.py 8731`
      - entry-url: `http://127.0.0.1:8731`
      - identity: `<title>Pantry</title>`

      It serves [the shelf](../gui/screens/home.md) and [its form](../gui/screens/new-item.md). Any other path is 404.

      ## Endpoints

      ### add-item
      - method: POST
      - path: `/new`
      - does:
        - stores the form's `name` and redirects to `/` with 303
        - shows the form again with 422 and the reason if the name is refused
      END
      cat > gui/screens/shelf.md <<'END'
      ---
      type: screen
      slug: shelf
      title: The shelf
      ---
      # The shelf

      - route: `/`
      - requires: none
      - params: none
      - entry: yes
      - code: `pantry/app.py::shelf_page`

      Lists the items, or says that the shelf is empty.

      ## Components

      ### add-link
      - role: link
      - name: Add an item
      - leads-to: [New item](new-item.md)
      END
      cat > gui/screens/new-item.md <<'END'
      ---
      type: screen
      slug: new-item
      title: New item
      ---
      # New item

      - route: `/new`
      - requires: none
      - params: none
      - code: `pantry/app.py::new_item_page`

      ## Components

      ### name-box
      - role: textbox
      - name: Name

      ### save-button
      - role: button
      - name: Save
      - leads-to: [The shelf](shelf.md)
      END
    reply: {doc_status: documented}

  - run: |
      page=docs/features/pantry/http/pantry.md
      sed 's|screens/home.md|screens/shelf.md|' $page > $page.new && mv $page.new $page
    reply: {doc_status: documented}

  - run: |
      mkdir -p docs/features/pantry/concepts
      cat > docs/features/pantry/concepts/stock.md <<'END'
      ---
      type: concept
      slug: stock
      title: Stock
      ---
      # Stock

      - code: `pantry/shelf.py::Shelf`

      A set of names, kept in memory and listed in alphabetical order. A name is lower-cased and its spaces are
      collapsed; it must then have 1 to 40 characters.
      END
    reply: {doc_status: documented}

  - run: |
      mkdir -p docs/features/pantry/flows
      cat > docs/features/pantry/flows/restock.md <<'END'
      ---
      type: flow
      slug: restock
      title: Restock
      ---
      # Restock

      - start: an empty shelf
      - steps:
        - follow [Add an item](../gui/screens/shelf.md#add-link)
        - fill in and send [the form](../gui/screens/new-item.md)
      - end: the item is in [stock](../concepts/stock.md)
      END
    reply: {doc_status: documented}

recheck-coverage:
  - reply:
      discovered:
        - {kind: layer, target: "layer:pantry/shelf.py", context: "Nothing cites pantry/shelf.py::Shelf."}
        - {kind: journey, target: "flow:restock", context: Put an item on the shelf.}

check-explanations:
  - reply:
      verdicts:
        - {code: "pantry/app.py::Handler", line: "self.send_response(303)"}
        - {code: "pantry/app.py::shelf_page", line: "<p>The shelf is empty.</p>"}
        - {code: "pantry/app.py::new_item_page", line: '<input name="name">'}
        - {code: "pantry/shelf.py::Shelf", line: "return sorted(self._items)"}
        - {code: docs/features/pantry/flows/restock.md}

walkthrough-web:
  - run: |
      set -e
      cdp=$(sed -n 's/.*--cdp-url \(http[^ `]*\).*/\1/p' | sed -n 1p)
      browse() { ostler browse --cdp-url "$cdp" "$@"; }
      screens=docs/features/pantry/gui/screens
      edit() { awk "$2" $screens/$1.md > $screens/$1.new && mv $screens/$1.new $screens/$1.md; }
      confirm() {
        picture=docs/features/pantry/gui/screenshots/pantry-$1-default.png
        manifest=docs/specs/pantry-$1/vet/default-manifest.json
        browse screenshot $picture
        browse manifest $manifest --screen $screens/$1.md
        edit $1 '/^- (screenshot|vet):/ { next } { print } /^- code:/ {
          print "- screenshot: [default](../screenshots/pantry-'$1'-default.png)"
          print "- vet: [report](../../../../specs/pantry-'$1'/vet.md)" }'
        ostler vet $picture --manifest $manifest --cdp-url "$cdp" --slug pantry-$1 --write
      }

      browse goto http://127.0.0.1:8731
      browse click --role link --name "Add an item"
      confirm new-item || {
        edit new-item '{ sub(/name: Save/, "name: Put on the shelf"); print }'
        confirm new-item
      }
      browse fill --role textbox --name Name "Rolled oats"
      browse click --role button --name "Put on the shelf"
      confirm shelf
    reply: {walk_status: healed}

from support import paths


def test_the_table_of_products_is_complete(connection):
    page = (paths.ROOT / "docs/hardware.md").read_text().replace("**", "")
    table = page.split("| Generation |")[1].split("\n\n")[0].splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:4]] for line in table]
    documented = {(generation, target, slm) for generation, targets, slm in rows
                  for target in targets.split(", ")}
    offered = {(each["generation"], each["target"], f"{each['maxLocalMemory'] >> 10} KiB")
               for each in connection.call("ListDevices")["devices"] if each["driver"] == "soft"}
    assert documented == offered

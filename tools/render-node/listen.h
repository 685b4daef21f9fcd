/* For a test that links to the node. */
#pragma once

/* Sends the node's reports to `function`, which is called under the node's lock. */
void render_node_listen(void (*function)(const char *report));

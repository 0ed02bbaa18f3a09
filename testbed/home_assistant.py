"""Home Assistant's core with its MQTT integration, for `make home-assistant`.

Run by Home Assistant's own Python, as ``home_assistant.py FOLDER PORT USER PASSWORD``. Each line
on standard input is answered by one of JSON, and its end stops Home Assistant.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.components import image
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component


class Complaints(logging.Handler):
    """A field that Home Assistant refuses, or a template that fails, is only logged."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.lines = []

    def emit(self, record):
        self.lines.append(f"{record.name}: {record.getMessage()}")


async def start(folder, port, user, password):
    """As `bootstrap` does it, without the front end and all that looks for devices."""
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    assert await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    assert await async_setup_component(hass, "homeassistant", {})
    await async_process_ha_core_config(hass, {})
    assert await async_setup_component(hass, "mqtt", {})
    if not hass.config_entries.async_entries("mqtt"):
        form = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        answers = {"broker": "127.0.0.1", "port": int(port), "username": user, "password": password}
        answers["other_settings"] = {"set_client_cert": False, "set_ca_cert": "off"}
        done = await hass.config_entries.flow.async_configure(form["flow_id"], answers)
        assert done["type"] == "create_entry", done
    await hass.async_start()
    return hass


async def entity(hass, state):
    told = {"state": state.state, **state.attributes}
    if state.domain == "image":
        try:
            told["picture"] = (await image.async_get_image(hass, state.entity_id)).content.hex()
        except HomeAssistantError:
            told["picture"] = ""
    return told


def unknown_fields(hass):
    """Discovery drops them unsaid, so each message is put to the stricter schema for YAML."""
    from homeassistant.components.mqtt import binary_sensor, image, sensor
    from homeassistant.components.mqtt.models import DATA_MQTT

    platforms, problems = {"binary_sensor": binary_sensor, "image": image, "sensor": sensor}, []
    for name, info in hass.data[DATA_MQTT].debug_info_entities.items():
        if payload := info["discovery_data"].get("discovery_payload"):
            try:
                platforms[name.partition(".")[0]].PLATFORM_SCHEMA_MODERN(dict(payload))
            except Exception as error:
                problems.append(f"{name}: {error}")
    return problems


async def main():
    hass = await start(*sys.argv[1:])
    logging.getLogger().addHandler(complaints := Complaints())
    removed = []

    @core.callback
    def note_removal(event):
        if event.data["new_state"] is None:
            removed.append(event.data["entity_id"])

    hass.bus.async_listen("state_changed", note_removal)
    while await asyncio.to_thread(sys.stdin.readline):
        report = {
            "entities": {s.entity_id: await entity(hass, s) for s in hass.states.async_all()},
            "complaints": complaints.lines + unknown_fields(hass),
            "removed": removed,
        }
        print(json.dumps(report, default=str), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main())

import type { DestinationDefinition } from "connector/contracts";
import { Warehouse } from "connector/warehouse";
import { config } from "./config.js";
import { snowflakeDialect } from "./dialect.js";
import { SnowflakeDriver } from "./driver.js";

const snowflake: DestinationDefinition<typeof config> = {
  name: "snowflake",
  config,
  open: (settings, context) => new Warehouse(snowflakeDialect(settings), new SnowflakeDriver(settings, context)),
};

export default snowflake;

"""From a study's tables to its statistics, report and exports. Importing this package loads no numerical library."""

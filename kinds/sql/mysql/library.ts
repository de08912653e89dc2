/** The entry point of dist/mysql.cjs. In the command's own bundle, its megabyte would be read at every start. */
import mysql from 'mysql2';

export const { createConnection, Types, TypedParameter } = mysql;
